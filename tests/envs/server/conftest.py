import pytest

from sc2a2c.envs.sc2.decoding import by_tag
from sc2a2c.envs.sc2.protocol import actions, api, features
from sc2a2c.envs.server.session import Session

AGENT, BOT = {"type": api.Participant}, {"type": api.Computer, "race": 2, "difficulty": 7}


def options_for(screen=(64, 64), minimap=(64, 64), width=24, layers=None, **options):
    sizes = [{"x": x, "y": y} for x, y in (screen or (0, 0), minimap)]
    layers = {
        "width": width,
        "resolution": sizes[0],
        "minimap_resolution": sizes[1],
        **(layers or {}),
    }
    return {"raw": True, "score": True, **({"feature_layer": layers} if screen else {}), **options}


class Client:
    """Talks to a stand-in in this process, and reads its answers with pysc2."""

    def __init__(self, **settings):
        self.session = Session(**settings)

    def __call__(self, **request):
        answer = self.session.answer(api.Request(**request).SerializeToString())
        return api.Response.FromString(answer)

    def ask(self, **request):
        response = self(**request)
        assert not response.error
        return getattr(response, next(iter(request)))

    def join(self, name="CollectMineralsAndGas", *, data=b"", bot=False, create=None, **interface):
        where = {"map_path": f"{name}.SC2Map", "map_data": data}
        game = {"local_map": where, "player_setup": [AGENT] + [BOT] * bot, "random_seed": 1}
        self.ask(create_game=game | (create or {}))
        return self._begin(self(join_game={"race": 1, "options": options_for(**interface)}))

    def start_replay(self, data, **interface):
        return self._begin(
            self(start_replay={"replay_data": data, "options": options_for(**interface)})
        )

    def _begin(self, response):
        if not response.error:
            self.info = self.ask(game_info={})
            has_layers = self.info.options.HasField("feature_layer")
            self.reader = features.features_from_game_info(
                self.info,
                use_feature_units=has_layers,
                use_raw_units=True,
                use_raw_actions=not has_layers,
            )
        return response

    def call(self, function, *arguments):
        """A pysc2 function by name. Returns its result."""
        call = actions.FUNCTIONS[function](*arguments)
        return self.send(self.reader.transform_action(None, call, skip_available=True))

    def command(self, ability, tags, *, at=None, on=None, queued=False):
        target = {"target_world_space_pos": {"x": at[0], "y": at[1]}} if at else {}
        target |= {"target_unit_tag": on} if on else {}
        command = {"ability_id": ability, "unit_tags": tags, "queue_command": queued, **target}
        return self.send({"action_raw": {"unit_command": command}})

    def send(self, action):
        return self.ask(action={"actions": [action]}).result[0]

    def observe(self, loops=0, **request):
        if loops:
            self.ask(step={"count": loops})
        self.message = self.ask(observation=request)
        return self.message

    def look(self, loops=8):
        return self.reader.transform_obs(self.observe(loops))

    def units(self, unit_type=None, owner=None, loops=0):
        listed = by_tag(self.observe(loops).observation.raw_data.units)
        return [u for u in listed if unit_type in (None, u.unit_type) and owner in (None, u.owner)]


@pytest.fixture
def client():
    return Client()


@pytest.fixture
def new_client():
    return Client
