"""The records that commands return: evaluations, results, predictions of files, and facts about a plan."""
