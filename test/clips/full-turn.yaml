# One person turns once round to their left. The eyes circle the neck, 9 cm from it.
seconds: 8
seed: 2
people:
  - seed: 2
    age: 30
    wears: []
    keys:
      - {time: 1, position: [0, -0.04, 0.91]}
      - {time: 2.5, position: [0.09, -0.04, 1], yaw: 90, trunk_yaw: 75}
      - {time: 4, position: [0, -0.04, 1.09], yaw: 180, trunk_yaw: 170}
      - {time: 5.5, position: [-0.09, -0.04, 1], yaw: 270, trunk_yaw: 260}
      - {time: 7, position: [0, -0.04, 0.91], yaw: 360, trunk_yaw: 360}
