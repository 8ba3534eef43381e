# A reception robot. Its camera is in its face, and it has a screen on its chest.
# On your own robot, copy this file, start the node with it, stand where a visitor would, and look
# over the screen:
#   headpose teach screen --wait 2 --save reception.yaml
/**:
  ros__parameters:
    # Finds visitors out to about 4 m with a 60 degree lens.
    min_face_size: 0.042
    # Someone who looks at the robot comes before a nearer passer-by.
    primary: engaged
    attend_to: [camera, robot_face, screen]
    # If the robot turns, name a tf frame that does not. Visitors then keep their ids meanwhile.
    # fixed_frame: odom
    targets:
      # It is around the camera, so it needs no teaching.
      robot_face:
        shape: sphere
        position: [0.0, 0.03, -0.05]
        radius: 0.12
      screen:
        shape: direction
        angles: [0.0, 24.0]
        spread: [12.0, 7.0]
