"""Shows a session in pysc2's own window, where a person plays with the mouse."""

import contextlib
import io
import os
import socket
import threading
import time
from typing import Any

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.compat import default_the_flags
from sc2a2c.envs.sc2.protocol import api, remote_controller
from sc2a2c.envs.server.transport import Answer, serve
from sc2a2c.envs.spec import SCREEN_WIDTH

_PIXELS = {"x": 84, "y": 84}
_SECONDS_TO_LOOK = 3
OPTIONS = api.InterfaceOptions(
    raw=True,
    raw_affects_selection=True,
    score=True,
    show_placeholders=True,
    feature_layer={"width": SCREEN_WIDTH, "resolution": _PIXELS, "minimap_resolution": _PIXELS},
)


def check_display() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import pygame

    with contextlib.suppress(pygame.error):
        pygame.display.init()
    if not pygame.display.get_init() or pygame.display.get_driver() in ("dummy", "offscreen"):
        raise GameError(
            "playing needs a window, and there is no display. Run it on a desktop, or through"
            " ssh -X. To watch agents without one, use eval --render."
        )


def show(answer: Answer) -> None:
    """Until the episode ends, or the person closes the window."""
    default_the_flags()
    from pysc2.lib import renderer_human

    class Window(renderer_human.RendererHuman):
        has_begun = False

        def get_actions(self, run_config: Any, controller: Any) -> Any:
            if not self.has_begun:  # a fight may last only a few seconds
                time.sleep(_SECONDS_TO_LOOK)
                self.has_begun = True
            return super().get_actions(run_config, controller)

        def save_replay(self, run_config: Any, controller: Any) -> None:
            """The caller saves one at the end."""

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener, answer), daemon=True).start()
        controller = remote_controller.RemoteController(*listener.getsockname())
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its frame rate
            Window(render_sync=True, render_feature_grid=False).run(
                None, controller, max_episodes=1
            )
        controller.quit()
