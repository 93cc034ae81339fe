wedge = 15
convolve = 60
background = { epsilon = 0.998, q = 0.6 }
streams = { { epsilon = -1, mu = 190, r = 20, theta = 1.2, phi = 2.2, sigma = 1.5 } }
area = {
  { r_min = 16, r_max = 22.5, r_steps = 400, mu_min = 170, mu_max = 210, mu_steps = 120,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 8 },
}
