# How the degradation estimator is fitted: python scripts/fit_estimator.py
#
# A value is fixed, or drawn each time: evenly from [low, high], or from {choice: weight}.
# [low, high, chance] is drawn that often, and is 0 otherwise.
seed: 15
held_out: 6                    # one original in this many is only reported on
drawings: 240                  # and as many textures

examples:
  scenes: 20000
  damages: 5                   # of each scene, so that the scene tells the network nothing about the damage
  patches: 384                 # that are kept of each example

# A scene is a piece of an original. What is done to it here is part of the truth, and is not to be undone.
# The weights are the prior: what people have. The keys under `damage` are the fields of damage.py.
scenes:
  picture: &picture
    weight: 84
    sources: {photos: 88, graphics: 5, drawings: 7}
    scale: {1.25: 2, 1.5: 8, 2: 50, 2.5: 8, 3: 18, 4: 14}
    side: [80, 256]            # of the damaged picture, if its original is large enough
    changes: &changes
      zoom: [0, 1.2, 0.7]      # octaves of further reduction
      blur: [0.3, 0.85, 0.2]   # sigma in its own pixels
      sharpening: [0.2, 0.9, 0.25]
      grain: [0.5, 3.5, 0.45]
      gamma: [0.75, 1.3]
      contrast: [0.7, 1.15]
      grey: {false: 7, true: 1}
    kinds:
      resized:
        weight: 28
        damage:
          resample: {bicubic: 36, lanczos: 14, box: 18, bilinear: 20, sampled: 10, linear: 2}
          gamma: {1: 20, 2.2: 1}
      web:
        weight: 28
        damage:
          resample: &usual {bicubic: 60, lanczos: 22, box: 6, bilinear: 10, sampled: 2}
          noise: [0.5, 5, 0.12]
          codec: {jpeg: 80, webp: 14, avif: 6}
          quality: [35, 97]
          full_chroma: {false: 5, true: 1}
          saved_again: {"": 88, png: 9, jpeg: 3}
      sharpened:
        weight: 4
        damage:
          resample: *usual
          sharpening: [0.4, 1.3]
          sharpening_radius: [0.6, 1.4]
          codec: {jpeg: 85, png: 15}
          quality: [70, 96]
      camera:
        weight: 18
        damage:
          gamma: {1: 1, 2.2: 1}
          blur: [0.2, 0.8]
          defocus: [0.4, 1.4, 0.25]
          glow: [0.05, 0.35, 0.7]
          glow_radius: [1, 2.5]
          resample: {box: 3, bicubic: 2}
          noise: [0.5, 6, 0.8]
          grain: [0.3, 0.9, 0.6]
          grey_noise: [0, 0.9]
          mosaic: {false: 2, true: 1}
          smoothing: [2, 9, 0.5]
          sharpening: [0.2, 1.5, 0.5]
          sharpening_radius: [0.6, 1.5]
          codec: {jpeg: 60, avif: 5, webp: 5, png: 30}
          quality: [75, 98]
      scan:
        weight: 10
        damage:
          blur: [0.3, 0.9]
          glow: [0.05, 0.25, 0.3]
          resample: {bicubic: 2, box: 1}
          noise: [1, 7]
          grain: [0.4, 1, 0.8]
          grey_noise: [0, 1, 0.6]
          codec: {jpeg: 70, png: 30}
          quality: [70, 96]
      blurred:
        weight: 11
        damage:
          blur: [0.35, 1]
          resample: {sampled: 3, box: 1, bicubic: 1}
          codec: {png: 3, jpeg: 1}
          quality: [75, 96]
      enlarged:                # by a digital zoom or an earlier tool: soft, but with artefacts that must not be raised
        weight: 3
        damage:
          enlarged: [1.3, 2.2]
          enlarger: {bicubic: 3, bilinear: 3, nearest: 1}
          noise: [0.5, 4, 0.5]
          sharpening: [0.2, 1, 0.3]
          codec: {jpeg: 4, png: 1}
          quality: [70, 98]
      noisy:
        weight: 7
        damage:
          resample: *usual
          noise: [2, 22]
          grain: [0.3, 0.8, 0.25]
          grey_noise: [0, 1, 0.3]
          inset: {false: 5, true: 1}
          codec: {png: 2, jpeg: 1}
          quality: [70, 96]
      palette:
        weight: 1.5
        damage: {resample: *usual, colours: {32: 1, 128: 1, 256: 3}}
  texture:
    <<: *picture
    weight: 3
    sources: {textures: 1}
    changes: {<<: *changes, blur: 0, sharpening: 0, grain: [0.3, 2, 0.3]}
    kinds:
      texture:
        weight: 1
        damage:
          resample: {bicubic: 3, box: 1, sampled: 1}
          noise: [2, 16, 0.3]
          codec: {png: 2, jpeg: 1}
          quality: [70, 96]
  smooth:                      # out of focus or enlarged before, so far that deblurring would only ring
    <<: *picture
    weight: 2
    changes: {<<: *changes, blur: [3.5, 10], sharpening: 0, grain: [0.3, 1.5, 0.4]}
    kinds:
      smooth: {weight: 1, damage: {resample: *usual, codec: {png: 1, jpeg: 1}, quality: [75, 96]}}
  screen:
    <<: *picture
    weight: 5
    sources: {drawings: 3, graphics: 1}
    changes: {<<: *changes, blur: 0, sharpening: 0, grain: 0, gamma: 1, contrast: 1}
    kinds:
      screenshot:
        weight: 1
        damage:
          resample: {box: 3, bicubic: 2}
          noise: [6, 20, 0.2]
          inset: true
          codec: {png: 4, jpeg: 1}
          quality: [60, 95]
  icon:
    <<: *picture
    weight: 2
    side: [16, 80]
    changes: {<<: *changes, zoom: [0.5, 3]}
    kinds:
      icon: {weight: 1, damage: {resample: *usual}}
  # Hard edges. Only whether they are recognised is scored.
  sprite: {<<: *picture, weight: 2.5, kinds: null, sources: {sprites: 1}, repeat: {1: 12, 2: 1, 3: 1, 4: 1, 8: 1}}
  bilevel: {<<: *picture, weight: 1.5, kinds: null, sources: {drawings: 5, photos: 1}, levels: {2: 4, 3: 1}, repeat: 1}

# Some examples are really enlarged, under every kernel and noise level, and scored at every sharpening.
trials:
  count: 6000
  settings: {extends: fast, refinement.rounds: 1}
  noises: [0, 1.5, 3, 5.5, 9, 14, 22, 36]
  sharpenings: [-0.45, -0.38, -0.3, -0.22, -0.15, -0.07, 0, 0.08, 0.17, 0.28, 0.4, 0.55, 0.75, 1]
  floor: 1.5                   # squared error that no one sees, so that smooth pictures do not rule the fit

# From those, this learns the scores of all the others. It may look at the truth.
surrogate: {width: 128, steps: 10000, batch: 128, rate: 0.004, decay: 0.5}

# The loss is squared error in luma, in dB against Lanczos, and then what people mind beyond that.
loss:
  lossless:
    harm: 0.15                 # what lies above Lanczos's error counts this much more
    slope: -1.6                # the least slope of edges, in dB against the bicubic model's result,
    but for: 0.5               # in all but this share of pictures
    dullness: 1.5              # for each dB that a choice falls short of it
  lossy:                       # too much deblurring raises artefacts, but a photo is to be crisp even if it was sharpened
    {harm: 1, slope: -0.15, but for: 0.3, dullness: 3}
  waxiness: 0.03               # for each step along `noises`: grain that costs no more than this is kept

network:
  members: 4
  widths: {patch: 48, ratings: 4, image: 64}
  patches: 256                 # of each example, drawn anew at each step
  naming: 1                  # the weight of naming the kind of damage, beside choosing well
  steps: 12000
  batch: 64
  rate: 0.004
  decay: 0.05
