"""The front door for aligning, and the task that each agent also does on its own."""
