-- milkyway_separation survey 1

sun_distance = 8.2

clumps = { cap = { amplitude = 0.2, angle = 10, depth = 1, fine = 0.1, fixed = true } }

fields = {
  {
    name = "cap",
    stars = "small.csv",
    tracer = { absolute_magnitude = 0.6, spread = 0.15 },
    magnitudes = { 14, 19 },
    footprint = { frame = "galactic", boxes = { { 50, 90, 45, 65 } } },
  },
}

components = {
  {
    name = "halo",
    kind = "double_power_law",
    ln_density = 2.096508347679581,
    radius = { 20, fixed = true },
    inner = { 2, fixed = true },
    outer = 4.102544705481139,
    sharpness = { 1, fixed = true },
    q = 0.7133377615810215,
    p = { 1, fixed = true },
    turn = { 0, fixed = true },
  },
  {
    name = "arm",
    kind = "track",
    pole = { 159, 0 },
    origin = { 69, 0 },
    knots = { -60, -55, -50 },
    smoothness = { ln_density = 0.0625, across = 1, distance = 1, width = 1 },
    ln_density = { 0.763038169954298, 3.054044770624987, 1.7532803853797754 },
    across = { { 0, fixed = true }, { 0, fixed = true }, { 0, fixed = true } },
    distance = { { 15, fixed = true }, { 15, fixed = true }, { 15, fixed = true } },
    width = { { 1.9909846597650678, max = 2 }, { 2, max = 2 }, { 2, max = 2 } },
    depth = { 0.08, fixed = true },
  },
}
