"""Search tasks: passages, a generated world, and the files of HotpotQA and MuSiQue."""
