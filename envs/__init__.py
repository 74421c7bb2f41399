"""Environments: the spec, the interface that every back end offers, and the back ends."""

if __name__ == "envs":  # imported from a checkout, by the name that it was first released under
    from sc2a2c.checkout import alias_envs

    alias_envs()
