# One person keeps their head still and looks into the lens. They blink, and then glance left.
seconds: 4
size: [480, 360]
seed: 1
people:
  - seed: 7
    age: 45
    wears: []
    keys:
      - {time: 2, position: [0, 0, 0.65]}
      - {time: 2.13, eyes_open: 0}
      - {time: 2.27, eyes_open: 0}
      - {time: 2.4, eyes_open: 1}
      - {time: 3}
      - {time: 3.1, eyes: [30, 0]}
