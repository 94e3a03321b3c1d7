"""Long work says what it is doing through the `cutline` logger, which the command line shows."""


def doing(task: str) -> None:
    import logging

    logging.getLogger("cutline").info(task)
