"""What a step costs on this platform, on the stock chart with the stock operator, and as a bare pod."""
