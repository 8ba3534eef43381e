from headpose_ros.messages.names import NUMBERS, Names


def test_ten_thousand_passers_by_use_a_bounded_set_of_names():
    names, used = Names("/front/left"), set()
    for track in range(2, 10_002):
        # The first person stays, but is hidden most of the time.
        tracks = [track, track + 1] + [1] * (track % 50 == 2)
        given = names.faces(tracks)
        assert len(set(given)) == len(tracks) and ("front_left_h3" in given) == (1 in tracks)
        used.update(given)
    assert len(used) == NUMBERS


def test_a_crowd_larger_than_the_pool_still_has_distinct_names():
    names = Names()
    for start in (0, 100, 1000):
        assert len(set(names.faces(range(start, start + 400)))) == 400
