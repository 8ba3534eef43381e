# A driver's cabin, left-hand drive. The camera is on the steering column, 0.65 m from the driver.
# It looks at the driver, so x is to the driver's left, y is down, and the road is at negative z.
# The positions are examples: measure your own.
/**:
  ros__parameters:
    # The driver is near. This saves CPU, and passes over the back seats.
    min_face_size: 0.15
    max_faces: 1
    # Glances at mirrors are short.
    target_hold: 0.15
    # Set this to what head_pose/set_straight_ahead answers while the driver watches the road.
    straight_ahead: [0.0, -15.0, 0.0]
    targets:
      windscreen:
        shape: rectangle
        position: [-0.15, -0.28, -0.3]
        size: [0.9, 0.3]
      instruments:
        shape: rectangle
        position: [0.0, 0.03, -0.05]
        size: [0.3, 0.12]
      centre_screen:
        shape: rectangle
        position: [-0.4, 0.08, 0.0]
        size: [0.25, 0.15]
      left_mirror:
        shape: sphere
        position: [0.6, -0.05, 0.05]
        radius: 0.1
      right_mirror:
        shape: sphere
        position: [-1.3, -0.05, 0.05]
        radius: 0.1
      rear_mirror:
        shape: sphere
        position: [-0.38, -0.35, 0.2]
        radius: 0.1
