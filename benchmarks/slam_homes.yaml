# The same flights on true poses and on SLAM's.
scenes:
  - ../shared/data/homes/studio.glb
  - ../shared/data/homes/apartment-2bed.glb
  - ../shared/data/homes/apartment-3bed.glb
  - ../shared/data/homes/house-4bed.glb
  - ../shared/data/homes/house-attic.glb
agents: [scout]
seeds: 1
poses: [truth, slam]
noise: {enabled: true}
perception: {mode: none}
