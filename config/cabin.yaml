# A driver's cabin. The zones below are for a camera on the steering column of a left-hand drive.
# On your own mount, copy this file, start the node with it, sit down, and look at each zone in turn:
#   for zone in windscreen instruments centre_screen left_mirror right_mirror rear_mirror; do
#     headpose teach $zone --wait 2 --save cabin.yaml
#   done
# Let your eyes roam over a wide thing, such as the windscreen: its zone grows to fit.
/**:
  ros__parameters:
    # The driver's seat. If a passenger is in the picture, narrow `region` until they are not.
    region: [0.0, 0.0, 1.0, 1.0]
    max_distance: 1.2
    max_faces: 1
    # The driver is near, so this saves CPU.
    min_face_size: 0.1
    # A long look at anything else is `distracted`.
    attend_to: [windscreen]
    # Glances at mirrors are short.
    target_hold: 0.15
    targets:
      windscreen:
        shape: direction
        angles: [-5.0, -17.0]
        spread: [22.0, 8.0]
      instruments:
        shape: direction
        angles: [0.0, 3.0]
        spread: [12.0, 5.0]
      centre_screen:
        shape: direction
        angles: [-32.0, 6.0]
        spread: [9.0, 6.0]
      left_mirror:
        shape: direction
        angles: [45.0, -3.0]
        spread: [7.0, 6.0]
      right_mirror:
        shape: direction
        angles: [-65.0, -2.0]
        spread: [6.0, 6.0]
      rear_mirror:
        shape: direction
        angles: [-40.0, -30.0]
        spread: [8.0, 5.0]
