"""What information is worth, on trees and on payoff tables."""
