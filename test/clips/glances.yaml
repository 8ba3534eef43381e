# With the head still: a look aside from 1 to 2 s, a blink at 3 s, and shut eyes from 4 to 5.6 s.
# Then a nod, from 6.4 to 7.4 s.
seconds: 8
fov: 40
seed: 11
people:
  - seed: 11
    age: 30
    wears: []
    keys:
      - {time: 0.94, position: [0, 0, 0.6]}
      - {time: 0.99, eyes: [32, 0]}
      - {time: 1.94}
      - {time: 1.99, eyes: [0, 0]}
      - {time: 2.94}
      - {time: 2.99, eyes_open: 0}
      - {time: 3.14}
      - {time: 3.19, eyes_open: 1}
      - {time: 3.94}
      - {time: 3.99, eyes_open: 0}
      - {time: 5.54}
      - {time: 5.59, eyes_open: 1}
      - {time: 6.4}
      - {time: 6.65, pitch: 26, eyes: [0, -20]}
      - {time: 6.9, pitch: 0, eyes: [0, 0]}
      - {time: 7.15, pitch: 26, eyes: [0, -20]}
      - {time: 7.4, pitch: 0, eyes: [0, 0]}
