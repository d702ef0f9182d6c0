# The development environment. scripts/dev.py builds it; conda, mamba and micromamba read it too.
name: cartoglyph
channels:
  - conda-forge
dependencies:
  - python=3.12
  - qgis=3.44
  - geopandas
  - jinja2
  - pillow
  - pyogrio
  - pyproj
  - rasterio
  - scipy
  - shapely>=2
  - sqlite>=3.45  # QGIS accepts a build so old that it breaks GDAL
  # For tests, sample data and packaging
  - fonttools
  - libgdal-pdf
  - matplotlib-base
  - mypy
  - pip
  - pytest
  - reportlab
  - ruff
  - setuptools
  - pip:
      - onnxruntime
      - opencv-python-headless
      - pypdf
      - pypdfium2>=5
