"""Reports: how the agent behaves across calls, and which group of calls wins most.

Workers import `rows`, so this package leaves out `differences`, which loads SciPy.
"""
