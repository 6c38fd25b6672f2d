"""Reading and editing Markdown: text in, text out. It knows no rule, agent or store."""
