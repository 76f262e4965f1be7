# The originals that the estimator is fitted on: files of Debian 12's packages, under their own licences.
# None is copied into this project, and none is from Set5, Set14, Urban100, City100 or scikit-image.
#
#   files   globs below usr/share; of a Qt .rcc file, every WebP picture in it is taken
#   reduce  the least reduction that hides the file's own compression and softness
#   least   smaller pictures are left out; 480 pixels a side unless stated
photos:
  - {package: gcompris-qt-data, version: 3.1-2, licence: "CC-BY-SA, CC-BY and public domain", reduce: 1.5,
     files: [gcompris-qt/rcc/explore_monuments.rcc, gcompris-qt/rcc/explore_*_animals.rcc,
             gcompris-qt/rcc/explore_world_music.rcc]}
  - {package: gcompris-qt-data, version: 3.1-2, licence: "CC-BY-SA, CC-BY and public domain", reduce: 2.2,
     files: [gcompris-qt/rcc/erase.rcc]}
  - {package: plasma-workspace-data, version: "4:5.27.5-2+deb12u2", licence: CC0, reduce: 1,
     files: [plasma/avatars/photos/*.png]}
  - {package: gnome-control-center-data, version: "1:43.6-2~deb12u1", licence: GPL-2+, reduce: 1,
     files: [pixmaps/faces/*.jpg]}
  - {package: kphotoalbum, version: 5.9.1-1, licence: GPL-2+, reduce: 1.2, files: [kphotoalbum/demo/*.jpg]}
  - {package: palapeli-data, version: "4:22.12.3-1", licence: GPL-2+, reduce: 1.3, files: [palapeli/collection/*.jpg]}
  - {package: mate-backgrounds, version: 1.26.0-1, licence: GPL-2+, reduce: 2, files: [backgrounds/mate/nature/*.jpg]}
  - {package: lomiri-wallpapers-16.04, version: 20.04.0-2, licence: CC-BY and CC-BY-SA, reduce: 2.5, files: [backgrounds/*_by_*.jpg]}
  - {package: plasma-workspace-wallpapers, version: "4:5.27.5-2", licence: GPL-2+, reduce: 2,
     files: [wallpapers/*/contents/images/2560x1600.jpg]}
  - {package: libjxl-testdata, version: 0.0~git20230110.d6168ff-1, licence: CC0 and BSD-3-Clause, reduce: 1, least: 400,
     files: [libjxl-testdata/external/wesaturate/500px/*_srgb8.png, libjxl-testdata/jxl/flower/flower.png]}
graphics:
  - {package: debian-handbook, version: "11.20220922", licence: "GPL-2+ or CC-BY-SA", reduce: 1,
     files: [doc/debian-handbook/html/en-US/images/*.png]}
  - {package: renpy-thequestion, version: 8.0.3+dfsg-1, licence: MIT, reduce: 1, least: 300,
     files: [games/renpy/the_question/game/images/bg*.jpg, games/renpy/the_question/game/images/*smile.png]}
  - {package: plasma-workspace-wallpapers, version: "4:5.27.5-2", licence: GPL-2+, reduce: 5,
     files: [wallpapers/*/contents/images/5120x2880.*]}
sprites:
  - {package: minetest-data, version: 5.6.1+dfsg+~1.9.0mt8+dfsg-2, licence: CC-BY-SA, reduce: 1, least: 16,
     files: [games/minetest/games/minetest_game/mods/*/textures/*.png]}
  - {package: crawl-tiles-data, version: "2:0.28.0-1.1", licence: public domain or CC0 for most, reduce: 1,
     files: [crawl/dat/tiles/floor.png, crawl/dat/tiles/wall.png, crawl/dat/tiles/feat.png, crawl/dat/tiles/player.png]}
fonts:
  - {package: fonts-dejavu-core, version: 2.37-6, licence: Bitstream Vera, files: [fonts/truetype/dejavu/*.ttf]}
  - {package: fonts-liberation2, version: 2.1.5-1, licence: OFL, files: [fonts/truetype/liberation2/*.ttf]}
