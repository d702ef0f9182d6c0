"""The word detector, the two strip readers, and their losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.glyphs.strips import CLASSES, FRAME_STEP, STRIP_HEIGHT

Batch = dict[str, Tensor]
Pair = tuple[int, int]


def layer(before: int, after: int, kernel: Pair = (3, 3), stride: Pair = (1, 1), dilation: int = 1) -> nn.Sequential:
    padding = ((kernel[0] - 1) // 2 * dilation, (kernel[1] - 1) // 2 * dilation)
    convolution = nn.Conv2d(before, after, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, kernel: Pair = (3, 3), dilation: int = 1) -> None:
        super().__init__()
        self.branch = layer(channels, channels, kernel, dilation=dilation)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features))


class Detector(nn.Module):
    """Tiles (n, rows, columns, 3) to maps (n, 8 * 4, rows / 4, columns / 4): eight values for each 2 by 2 pixels.

    They are the logit of a word's centre, its x and y from the cell's centre in cells, the logs of its length and
    height over 8 pixels, the cosine and sine of twice its angle, and the logit of its having a digit.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(3, 16, (4, 4), (2, 2)), layer(16, 32, stride=(2, 2)), Residual(32))
        blocks = [Residual(64, dilation=dilation) for dilation in (1, 2, 2)]
        self.coarse = nn.Sequential(layer(32, 64, stride=(2, 2)), *blocks, layer(64, 32, (1, 1)))
        self.head = nn.Sequential(Residual(32), layer(32, 48), last := nn.Conv2d(48, 32, 1))
        last.bias.data[:4] = -4

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image.permute(0, 3, 1, 2).float() / 64 - 3)
        return self.head(fine + functional.interpolate(self.coarse(fine), scale_factor=2))

    def loss(self, batch: Batch) -> Tensor:
        maps = functional.pixel_shuffle(self(batch["image"]).float(), 2)
        words, heat, logit = batch["words"], batch["heat"] / 255, maps[:, 0]
        chance, used = logit.sigmoid(), words[..., 6]
        hit = (1 - chance) ** 2 * functional.logsigmoid(logit) * (heat == 1)
        miss = chance**2 * (1 - heat) ** 4 * functional.logsigmoid(-logit)
        cell = ((words[..., :2] + torch.randn_like(words[..., :2]) * 0.9) / 2).floor().clamp(0, len(heat[0]) - 1)
        index = (cell[..., 1] * len(heat[0]) + cell[..., 0]).long()
        found = maps.flatten(2).gather(2, index[:, None].expand(-1, 8, -1)).transpose(1, 2)
        turn = torch.stack([(2 * words[..., 4]).cos(), (2 * words[..., 4]).sin()], -1)
        error = (found[..., 1:3] - (words[..., :2] / 2 - cell - 0.5)).abs().sum(-1) * 0.4
        error += (found[..., 3:5] - (words[..., 2:4] / 8).log()).abs().sum(-1) * 2
        error += (found[..., 5:7] - turn).abs().sum(-1)
        error += functional.binary_cross_entropy_with_logits(found[..., 7], words[..., 5], reduction="none") * 0.5
        return ((error * used).sum() - hit.sum() - miss.sum()) / used.sum()


class Reader(nn.Module):
    """Strips (n, 32, width, 3), and the length in pixels of the word proposed in the middle of each, to a reading.

    `frames` (n, width / 2, classes + 2) has each frame's class logits, then the distance to its glyph's centre in
    frames and the glyph's width in digit heights. `facts` (n, 10) has the logits of being text and of being upright;
    the word's offset downwards in digit heights, its turn and the log of its scale; its ink's red, green and blue
    from 0 to 1; and its stroke weight and slant.
    """

    def __init__(self, careful: bool) -> None:
        super().__init__()
        if careful:
            deep, wide = 96, 192
            picture = [layer(4, 32), layer(32, 48, (4, 4), (2, 2)), Residual(48), layer(48, 80, stride=(2, 1))]
            picture += [Residual(80), Residual(80), layer(80, deep, stride=(2, 1))]
        else:
            deep, wide = 48, 96
            picture = [layer(4, 16, (4, 4), (2, 2)), layer(16, 32, stride=(2, 1)), Residual(32), Residual(32)]
            picture += [layer(32, deep, stride=(2, 1))]
        collapse = [nn.Conv2d(deep, wide, (4, 1), bias=False), nn.BatchNorm2d(wide), nn.ReLU(inplace=True)]
        self.picture = nn.Sequential(*picture, *collapse, Residual(wide, (1, 3), 2))
        self.context = nn.Linear(wide, wide)
        self.sequence = nn.Sequential(*[Residual(wide, (1, 3), step) for step in ((1, 4, 2, 1) if careful else (3, 1))])
        self.frames = nn.Conv2d(wide, len(CLASSES) + 2, 1)
        self.facts = nn.Sequential(nn.Linear(2 * wide + 4, wide), nn.ReLU(), nn.Linear(wide, 10))

    def forward(self, image: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        pixels = image.permute(0, 3, 1, 2).float() / 255
        from_middle = (torch.arange(image.shape[2], device=image.device) + 0.5 - image.shape[2] / 2).abs()
        prompt = ((length[:, None] / 2 + 4 - from_middle) / 4).clamp(0, 1)[:, None, None]
        band, area = pixels[:, :, 7:25], prompt.sum(3, keepdim=True)
        mean = (band.mean(2, keepdim=True) * prompt).sum(3, keepdim=True) / area
        spread = ((((band - mean) ** 2).mean((1, 2), keepdim=True) * prompt).sum(3, keepdim=True) / area).sqrt() + 0.02
        normal = ((pixels - mean) / spread).clamp(-5, 5)
        stacked = torch.cat([normal, prompt.expand(-1, -1, STRIP_HEIGHT, -1)], 1)
        features = self.picture(stacked.contiguous(memory_format=torch.channels_last))
        share = prompt[..., ::FRAME_STEP] / prompt[..., ::FRAME_STEP].sum(3, keepdim=True)
        early = (features * share).sum((2, 3))
        features = self.sequence(features + self.context(early)[..., None, None])
        summary = torch.cat([early, (features * share).sum((2, 3)), mean.flatten(1), spread.flatten(1) * 4], 1)
        facts = self.facts(summary).float()
        ink = mean.flatten(1) + 2 * spread.flatten(1) * facts[:, 5:8]
        facts = torch.cat([facts[:, :2], facts[:, 2:5] / 5, ink, facts[:, 8:] / 5], 1)
        return self.frames(features)[:, :, 0].transpose(1, 2).float(), facts

    def loss(self, batch: Batch) -> Tensor:
        """Score a strip as CTC does, but only over paths that name each glyph in one of its two nearest frames."""
        frames, facts = self(batch["image"], batch["length"])
        true, glyphs = batch["facts"], batch["glyphs"]
        text, upright = true[:, 0], true[:, 1]
        logs = frames[..., :-2].log_softmax(-1)
        kind, first = glyphs[..., :1].long(), glyphs[..., 1].floor().long()
        used, free = (kind[..., 0] > 0).float(), torch.ones_like(logs[..., 0])
        named, blank, placing = [], [], torch.zeros_like(used)
        for frame in (first, first + 1):
            there = logs.gather(1, frame[..., None].expand(-1, -1, logs.shape[2]))
            named.append(there.gather(2, kind)[..., 0])
            blank.append(there[..., 0])
            free = free.scatter_add(1, frame, -used)
            shape = frames[..., -2:].gather(1, frame[..., None].expand(-1, -1, 2))
            placing += (shape[..., 0] - (glyphs[..., 1] - frame)).abs() * 0.1 + (
                shape[..., 1] - glyphs[..., 2]
            ).abs() / 2
        paths = torch.stack([named[0] + named[1], named[0] + blank[1], blank[0] + named[1]]).logsumexp(0)
        reading = ((placing - paths) * used).sum(1) - (logs[..., 0] * free.clamp(min=0)).sum(1)
        verdicts = functional.binary_cross_entropy_with_logits(facts[:, :2], true[:, :2], reduction="none")
        errors = (facts[:, 2:] - true[:, 2:]).abs()
        looks = errors[:, :3].sum(1) * 2 + errors[:, 3:6].sum(1) * 0.5 + errors[:, 6] * 3 + errors[:, 7]
        return (reading * (upright + 1 - text) + verdicts[:, 0] + verdicts[:, 1] * text + looks * upright).mean()
