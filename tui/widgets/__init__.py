"""What the screens are built from. Widgets draw what they are given, and know no store."""
