def train(task, seed, agent="novice"):
    for decisions in (task.steps // 2, task.steps):
        task.log(loss=1 / decisions)
        yield decisions, agent
