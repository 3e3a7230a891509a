"""What each agent asks a language model where its rules cannot tell or are in doubt, and how it checks the answer.

One module and one template an agent. Each function returns nothing when the model fails, abstains or is disbelieved.
"""

from pathlib import Path

PROMPTS = Path(__file__).with_name("prompts")
