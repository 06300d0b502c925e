"""The scene, as `optaxon ctl scene` changes it on a running daemon."""

from support.station import QUICK, Station


def test_the_cuff_and_a_slip_hold_until_changed_but_a_new_subject_has_no_cuff():
    with Station("sim:?seed=1&pixels=288&drift=0.25", config=QUICK) as station:

        def after(*options):
            station.ask("ctl", "scene", *options)
            scene = station.status().scene
            return scene.cuff, scene.coupling, scene.faults

        assert after("--cuff", "--coupling", "0.85") == (True, 0.85, ())
        assert after("--subject", "1", "--fault", "tube-light") == (True, 0.85, ("tube_light",))
        assert after("--subject", "2", "--fault", "none", "--coupling", "1") == (False, 1, ())
        assert after("--subject", "3", "--cuff") == (True, 1, ())
        assert after("--no-cuff") == (False, 1, ())
