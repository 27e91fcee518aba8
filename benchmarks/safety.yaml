# 200 flights of `scout`, half of them with depth noise, to count collisions.
scenes:
  - ../shared/data/homes/studio.glb
  - ../shared/data/homes/apartment-2bed.glb
  - ../shared/data/homes/apartment-3bed.glb
  - ../shared/data/homes/house-4bed.glb
  - ../shared/data/homes/house-attic.glb
  - home:31
  - home:32
  - home:33
  - office:31
  - office:32
queries: [toilet, kitchen]
agents: [scout]
seeds: 5
duration: 60
noise: {enabled: [false, true]}
perception: {mode: oracle}
robot: {camera: {width: 160, height: 120}}
evaluation: {interval: 60, scene_samples: 2000, target_samples: 200}
