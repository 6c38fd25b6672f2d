"""The screens, their dialogs, and the flows that several screens share. They show and ask; core decides."""
