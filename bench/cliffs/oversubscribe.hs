-- n threads that share 200 small map-building jobs. Run with -N1, -N2, -N8, -N88, with and without -qg.
import Control.Concurrent
import Control.Monad
import Data.List (foldl')
import qualified Data.IntMap.Strict as IM
import Probe
job :: Int -> Int
job k = IM.size (foldl' (\m i -> IM.insertWith (+) (i * k * 7919 `rem` 2003) i m) IM.empty [1 .. 10000])
main :: IO ()
main = do
  (n, _) <- sizeArg
  r <- phase "work" $ do
    vs <- forM [1 .. n] $ \t -> newEmptyMVar >>= \v -> v <$ forkIO (putMVar v $! sum (map job [t, t + n .. 200]))
    sum <$> mapM takeMVar vs
  print r
