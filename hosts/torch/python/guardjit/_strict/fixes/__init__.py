"""The hooks that change a trace, where no guard could make it right."""
