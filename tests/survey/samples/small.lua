-- Its stars also have a cloud at l = 70, b = 55 and 15 kpc.
fields = {
  { name = "cap", stars = "small.csv", tracer = { 0.6, 0.15 }, magnitudes = { 14, 19 },
    footprint = { boxes = { { 50, 90, 45, 65 } } } },
}
components = {
  { name = "halo", kind = "double_power_law", ln_density = 2, q = 0.7,
    radius = { 20, fixed = true }, inner = { 2, fixed = true }, sharpness = { 1, fixed = true },
    p = { 1, fixed = true }, turn = { 0, fixed = true } },
}
