-- Each generation forks at once and exits. The argument is the number of generations.
import Control.Concurrent
import Control.Monad
import System.Environment
import System.IO
import System.Mem
import System.Posix

descend :: Fd -> Int -> [Int] -> IO ()
descend report 0 ancestors = do
  performMajorGC
  threadDelay 1000
  void (fdWrite report (show ancestors))
descend report n ancestors = do
  when (n `mod` 4 == 0) performMajorGC
  void (forkProcess (descend report (n - 1) (n : ancestors)))

main :: IO ()
main = do
  [generations] <- map read <$> getArgs
  (r, w) <- createPipe
  descend w generations []
  closeFd w
  -- The pipe ends only when every generation has exited.
  ancestors <- fdToHandle r >>= hGetContents
  putStrLn (if ancestors == show [1 .. generations :: Int] then "the last generation reported" else "broken: " ++ ancestors)
