"""Practise: the questions at a node, the marking of a student's answers, and fresh exercises."""
