-- Made-up standard candles over the sky north of Dec -20, with distances good to 3%.
fields = {
  { name = "candles", stars = "candles.fits",
    tracer = { absolute_magnitude = 0.6, spread = 0.065 },
    distances = { 5, 110 }, radii = { 8, 150 },
    completeness = 0.9, faint_limit = { 20.3, fixed = true }, faint_width = 0.25,
    footprint = { map = "mask.fits",
      cuts = { { 0, 360, -15, 15, frame = "galactic" }, { circles = "dwarfs.csv" } } } },
}
components = {
  { name = "halo", kind = "power_law", slope = { 2.5, 4 }, breaks = { 25 },
    q = 0.8, p = 0.9, turn = 0, tilt = 0 },
  { name = "stream", kind = "track", along = "track.csv", ln_density = -2, width = 3, depth = 0.08 },
}
