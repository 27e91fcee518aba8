# Tunes findanything's beta, in other homes than the one that the paper's protocol is flown in.
scenes:
  - ../shared/data/homes/apartment-2bed.glb
  - ../shared/data/homes/apartment-3bed.glb
  - ../shared/data/homes/house-attic.glb
queries: [bed, bathroom]
agents: [findanything]
seeds: 1
duration: 120
noise: {enabled: true}
planner: {beta: [0.15, 0.3, 0.6]}
