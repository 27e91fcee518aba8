# 24 flights among two people who walk, to count collisions and dead ends.
scenes:
  - ../shared/data/homes/studio.glb
  - ../shared/data/homes/house-4bed.glb
  - home:41
  - office:41
queries: [{target: toilet}]
agents: [scout, frontier]
seeds: 3
duration: 400
movers: {people: 2}
noise: {enabled: true}
perception: {mode: none}
robot: {camera: {width: 128, height: 96}}
evaluation: {interval: 10, scene_samples: 3000, target_samples: 200}
