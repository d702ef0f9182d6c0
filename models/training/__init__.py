"""Train the shipped networks on drawn map scenes. See models/README.md."""
