"""What each method optimises, and in which stages."""
