from engine.pruning.auto import tuning

__all__ = ["tuning"]
