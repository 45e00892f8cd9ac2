"""The largest inputs that are accepted. Each lies well above real use; docs/inputs.md lists them."""

MAX_PICTURE_PIXELS = 8192 * 8192
MAX_BOXES_PER_FRAME = 5_000
MAX_TARGETS = 500
MAX_VIEWS = 64
MAX_JSON_BYTES = 50 * 2**20
MAX_FRAME_NUMBER = 100_000_000
MAX_COORDINATE_PX = 1_000_000
MAX_TABLE_BYTES = 4 * 2**30
MIN_FPS, MAX_FPS = 0.001, 10_000
