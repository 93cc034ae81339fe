-- The model that bench/survey_mocks.py drew these tables from.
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
fields[3].calibration = 0.9
fields[6].faint_limit = 23

-- Standard candles, such as RR Lyrae stars, behind a HEALPix mask.
fields[#fields + 1] = {
  name = "candles",
  stars = "candles.csv.gz",
  tracer = { absolute_magnitude = 0.6, spread = 0.12 },
  magnitudes = { 13, 20 },
  footprint = { nside = 16, nested = false, pixels = "mask.txt" },
  calibration = 0.06,
  faint_limit = 19.5,
  faint_width = 0.3,
}

components = {
  { name = "halo", kind = "double_power_law", ln_density = 2.6, radius = 22, inner = 2.3, outer = 4,
    sharpness = 4, q = 0.7, p = 0.85, turn = 25 },
  { name = "disk", kind = "disk", ln_density = 8.6, length = 3.5, height = 0.8 },
  { name = "arm", kind = "track", pole = { 94, 13 }, origin = { 6, -14 },
    knots = { 200, 230, 260, 290 }, ln_density = { 4.0, 3.7, 3.1, 2.4 }, across = { -9, -6, -2, 3 },
    distance = { 14, 18, 23, 29 }, width = { 2.5, 2.8, 3.2, 3.8 }, depth = 0.12 },
  { name = "cloud", kind = "cloud", ln_density = 5, l = 70, b = 72, distance = 13,
    sigma = { 2, 1.2, 0.8 }, theta = 60, phi = 20, roll = 30 },
}
