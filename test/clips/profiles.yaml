# One person turns to their left profile and their right, and then looks down and up.
seconds: 9
seed: 1
people:
  - seed: 1
    age: 35
    wears: []
    keys:
      - {time: 0.5, position: [0, -0.03, 0.8]}
      - {time: 2, yaw: 90, trunk_yaw: 35}
      - {time: 4.5, yaw: -90, trunk_yaw: -35}
      - {time: 6, yaw: 0, trunk_yaw: 0}
      - {time: 7, pitch: 45}
      - {time: 8.2, pitch: -40}
      - {time: 8.9, pitch: 0}
