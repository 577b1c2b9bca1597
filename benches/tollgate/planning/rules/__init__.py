"""From the user's rules files to the rules, data files and variables of each defence."""
