# A reception robot. Its camera is in its face, and it has a screen on its chest.
/**:
  ros__parameters:
    # Finds visitors out to about 4 m with a 60 degree lens.
    min_face_size: 0.042
    # The robot turns, so tracks are kept in a frame that does not.
    fixed_frame: odom
    targets:
      # With no frame: the camera's optical frame, with x right, y down and z forward.
      robot_face:
        shape: sphere
        position: [0.0, 0.03, -0.05]
        radius: 0.12
      screen:
        shape: rectangle
        position: [0.0, 0.4, 0.05]
        size: [0.3, 0.2]
        rpy: [20.0, 0.0, 0.0]
      # A rectangle lies in its frame's x-y plane; this rpy stands it upright in a z-up frame.
      door:
        shape: rectangle
        frame: map
        position: [4.0, 1.5, 1.0]
        size: [1.0, 2.0]
        rpy: [90.0, 0.0, 90.0]
