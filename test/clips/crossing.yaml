# Two people change sides, and the nearer hides the other on the way.
seconds: 5
seed: 4
people:
  - seed: 4
    age: 28
    wears: [glasses]
    keys:
      - {time: 0.5, position: [-0.38, -0.08, 1], yaw: 30, trunk_yaw: 45}
      - {time: 4.5, position: [0.38, -0.08, 1], yaw: 5}
  - seed: 5
    age: 60
    wears: []
    keys:
      - {time: 0.5, position: [0.55, -0.12, 1.45], yaw: -30, trunk_yaw: -45}
      - {time: 4.5, position: [-0.55, -0.12, 1.45], yaw: -5}
