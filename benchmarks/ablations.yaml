# `scout` without each of its ideas in turn. The first entry is the default, which the others are compared with.
scenes:
  - ../shared/data/homes/apartment-2bed.glb
  - ../shared/data/homes/apartment-3bed.glb
  - ../shared/data/homes/house-4bed.glb
  - home:2
queries: [bed, bathroom]
agents: [scout]
seeds: 2
duration: 70
perception: {mode: oracle}
robot: {camera: {width: 128, height: 96}}
planner.scout:
  - {stops: 20}
  - {stops: 1}
  - {interval: 1000}
  - {cue: 0}
  - {cue: 0, match: 0}
