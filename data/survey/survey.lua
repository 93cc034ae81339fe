-- A synthetic survey, and a rough model of it to start from. truth.lua has what it was drawn from.
sun_distance = 8.2

-- Turnoff stars in eight SDSS stripes, which overlap toward their ends.
fields = {}
for stripe = 13, 20 do
  fields[#fields + 1] = {
    name = "stripe" .. stripe,
    stars = "stripe" .. stripe .. ".csv.gz",
    tracer = "sdss_turnoff",
    magnitudes = { 16, 22.5 },
    footprint = { frame = { stripe = stripe }, boxes = { { 140, 230, -1.25, 1.25 } } },
  }
end
fields[3].calibration = 1
fields[6].faint_limit = 23.5

-- Standard candles, such as RR Lyrae stars, behind a HEALPix mask.
fields[#fields + 1] = {
  name = "candles",
  stars = "candles.csv.gz",
  tracer = { absolute_magnitude = 0.6, spread = 0.12 },
  magnitudes = { 13, 20 },
  footprint = { nside = 16, nested = false, pixels = "mask.txt" },
  calibration = 0.1,
  faint_limit = 19,
  faint_width = 0.3,
}

components = {
  { name = "halo", kind = "double_power_law", ln_density = 2, radius = 25, inner = 2.5, outer = 3.5,
    sharpness = { 4, fixed = true }, q = 0.8, p = 0.95, turn = 10 },
  { name = "disk", kind = "disk", ln_density = 8, length = { 3.5, prior = { 3.5, 0.5 } }, height = 0.9 },
  { name = "arm", kind = "track", pole = { 94, 13 }, origin = { 6, -14 },
    knots = { 200, 230, 260, 290 }, distance = { 15, 20, 25, 30 }, across = -3, width = 4,
    ln_density = 3, depth = 0.15 },
}
