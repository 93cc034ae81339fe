-- milkyway_separation survey 1

sun_distance = 8.2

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
    ln_density = 2.0004259168357814,
    radius = { 20, fixed = true },
    inner = { 2, fixed = true },
    outer = 4.068089772949531,
    sharpness = { 1, fixed = true },
    q = 0.7245348963584867,
    p = { 1, fixed = true },
    turn = { 0, fixed = true },
  },
  {
    name = "cloud1",
    kind = "cloud",
    ln_density = 3.094059452072911,
    l = 68.78297125791977,
    b = 54.221053325432926,
    distance = { 15.251246814655357, min = 8.040550682756475, max = 32.1622027310259 },
    sigma = {
      { 1.255137597362808, min = 0.643244054620518, max = 48.24330409653885 },
      { 0.643244054620518, min = 0.643244054620518, max = 48.24330409653885 },
      { 1.0148466590677199, min = 0.643244054620518, max = 48.24330409653885 },
    },
    theta = 56.769298413821225,
    phi = -0.010559347767222945,
    roll = 84.09208377449089,
  },
}
