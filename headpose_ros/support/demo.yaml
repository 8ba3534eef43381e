# The built-in clip. docs/testing.md says how to render it again.
seconds: 10
rate: 20
size: [640, 480]
seed: 4
people:
  # Looks at the camera, turns to the other, nods, and glances aside with the eyes alone.
  - seed: 24
    age: 28
    wears: []
    keys:
      - {time: 0, position: [-0.22, -0.05, 0.85], yaw: 14, pitch: 4, trunk_yaw: 25}
      - {time: 1.8}
      - {time: 2.4, yaw: 84, pitch: 0, eyes: [8, 0]}
      - {time: 3.6}
      - {time: 4.2, yaw: 14, pitch: 4, eyes: [0, 0]}
      - {time: 5.0}
      - {time: 5.3, pitch: 19, eyes: [0, -13]}
      - {time: 5.6, pitch: 0, eyes: [0, 4]}
      - {time: 5.9, pitch: 19, eyes: [0, -13]}
      - {time: 6.2, pitch: 4, eyes: [0, 0]}
      - {time: 7.4}
      - {time: 7.5, eyes: [-30, 0]}
      - {time: 8.6}
      - {time: 8.7, eyes: [0, 0]}
  # Looks elsewhere, turns to the other and then to the camera, and dozes off for two seconds.
  - seed: 19
    age: 45
    wears: []
    keys:
      - {time: 0, position: [0.25, -0.07, 0.9], yaw: 25, pitch: 0, trunk_yaw: -20}
      - {time: 1.4}
      - {time: 2.5, yaw: -78, eyes: [-6, 0]}
      - {time: 3.7}
      - {time: 4.3, yaw: -15, pitch: 4, eyes: [0, 0]}
      - {time: 6.6}
      - {time: 6.75, eyes_open: 0}
      - {time: 8.7, pitch: 12, roll: 6}
      - {time: 8.85, eyes_open: 1}
      - {time: 9.4, pitch: 4, roll: 0}
