-- Each OS thread adds to the time of a short program. Without -threaded, Go's first is the only extra one.
import Control.Monad
import Data.List
import System.Exit

main :: IO ()
main = do
  threads <- filter ("Threads:" `isPrefixOf`) . lines <$> readFile "/proc/self/status"
  when (map words threads /= [["Threads:", "2"]]) (die (unlines threads))
