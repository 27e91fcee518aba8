# Exploring the furnished homes with no query: `scout` against `frontier`, to the end.
scenes:
  - ../shared/data/homes/studio.glb
  - ../shared/data/homes/apartment-2bed.glb
  - ../shared/data/homes/apartment-3bed.glb
  - ../shared/data/homes/house-4bed.glb
  - ../shared/data/homes/house-attic.glb
agents: [frontier, scout]
seeds: 2
duration: 600
rank_by: [time_to_90, time_to_finish]
noise: {enabled: true}
perception: {mode: none}
robot: {camera: {width: 160, height: 120}}
evaluation: {interval: 4, scene_samples: 15000}
