# Two people face each other.
seconds: 0.6
seed: 12
people:
  - seed: 12
    age: 35
    wears: []
    keys:
      - {time: 0, position: [-0.3, -0.05, 0.9], yaw: 90, trunk_yaw: 70}
  - seed: 13
    age: 50
    wears: []
    keys:
      - {time: 0, position: [0.3, -0.05, 0.9], yaw: -90, trunk_yaw: -70}
